/** Cases for what ActiveMQ's own client adds to JMS 1.1. They compile against each of its versions. */
package karere.interop.activemq;
